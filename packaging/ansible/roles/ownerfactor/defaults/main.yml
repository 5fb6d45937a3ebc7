# What to install, as a path on the control node: the .deb, or a folder of wheels.
# With neither, the host must have ownerfactor already.
ownerfactor_deb: ""
ownerfactor_wheels: ""

# For wheels: the Python that they were built for, and the system's packages that they need.
ownerfactor_python: python3
ownerfactor_system_packages: []

# What the host is. True runs that setup, false undoes it but keeps the history, and "" leaves it.
ownerfactor_execute: ""
ownerfactor_server: ""
ownerfactor_submit: ""
ownerfactor_manager: ""

# The words after `ownerfactor setup ROLE`, such as ["--owner=alice", "--day-cpus=4"].
# An option that is taken out of a list is switched off.
ownerfactor_execute_options: []
ownerfactor_submit_options: []
ownerfactor_manager_options: []
