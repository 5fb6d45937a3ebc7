galaxy_info:
  description: Installs ownerfactor, and sets it up on desktops, servers, access points and central managers
  min_ansible_version: "2.14"
dependencies: []
