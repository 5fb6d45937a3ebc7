"""`ownerfactor setup`. A new role is a file of its own, and a line in ROLES."""

from ownerfactor.install.execute import EXECUTE
from ownerfactor.install.manager import MANAGER
from ownerfactor.install.server import SERVER
from ownerfactor.install.submit import SUBMIT

ROLES = {role.name: role for role in (EXECUTE, MANAGER, SUBMIT, SERVER)}
