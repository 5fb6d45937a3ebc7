"""The former name of MachineStatus."""

from ownerfactor.attributes.status import MachineStatus

Standing = MachineStatus
