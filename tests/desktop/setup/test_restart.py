from ownerfactor.desktop.setup import service


def test_a_new_version_drop_in_unit_or_knob_calls_for_a_restart(monkeypatch):
    running = service.digest("drop-in", "unit", ["60"])
    assert service.digest("drop-in", "unit", ["60"]) == running
    assert service.digest("another", "unit", ["60"]) != running
    assert service.digest("drop-in", "another", ["60"]) != running
    assert service.digest("drop-in", "unit", ["30"]) != running
    monkeypatch.setattr(service, "__version__", "99.0")
    assert service.digest("drop-in", "unit", ["60"]) != running
