"""Telling the machine that recorded a history from a clone of its disk.

The host name plays no part. Only checksums are stored, since a machine id is confidential.
"""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from ownerfactor.desktop.history.directory import MACHINE, read_note, write_note


class Identity(NamedTuple):
    machine_id: int | None
    network_cards: list[int]  # They tell a clone whose image was not given a new machine id.

    def differs_from(self, other: "Identity") -> bool:
        """Whether they are surely two machines. What either does not know is no difference."""
        ids = {self.machine_id, other.machine_id} - {None}
        ours, theirs = set(self.network_cards), set(other.network_cards)
        return len(ids) > 1 or bool(ours and theirs and ours.isdisjoint(theirs))


def identify(root: Path) -> Identity:
    cards = (_built_in_address(card) for card in root.glob("sys/class/net/*"))
    return Identity(_machine_id(root), sorted({card for card in cards if card}))


def recorded_elsewhere(state_dir: Path, ours: Identity) -> bool:
    noted = read_note(state_dir / MACHINE)
    return noted is not None and ours.differs_from(Identity(*noted))


def claim(state_dir: Path, ours: Identity) -> None:
    """Note that the history is ours. A card that is absent today stays on record."""
    noted = Identity(*read_note(state_dir / MACHINE) or (None, []))
    if not ours.differs_from(noted):
        cards = sorted({*ours.network_cards, *noted.network_cards})
        ours = Identity(ours.machine_id or noted.machine_id, cards)
    if ours != noted:
        write_note(state_dir / MACHINE, ours)


def _machine_id(root: Path) -> int | None:
    path, for_this_boot = root / "etc/machine-id", root / "run/machine-id"
    with suppress(OSError):
        text = path.read_bytes().strip()
        if len(text) == 32 and not (for_this_boot.exists() and path.samefile(for_this_boot)):
            return crc32(text)
    return None


def _built_in_address(card: Path) -> int | None:
    """A card's checksum. None for a virtual card, a made-up address, a dock or a dongle."""
    with suppress(OSError):
        built_in = "/usb" not in str((card / "device").resolve(strict=True))
        if built_in and (card / "addr_assign_type").read_bytes().strip() == b"0":
            return crc32((card / "address").read_bytes())
    return None
