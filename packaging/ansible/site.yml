# ansible-playbook -i INVENTORY site.yml
# Put each host in the groups that fit it. Set ownerfactor_*_options in group_vars or host_vars.
- name: Install ownerfactor
  hosts: desktops:unowned_servers:access_points:central_managers
  become: true
  vars:
    ownerfactor_execute: "{{ 'desktops' in group_names }}"
    ownerfactor_server: "{{ 'unowned_servers' in group_names }}"
    ownerfactor_submit: "{{ 'access_points' in group_names }}"
    ownerfactor_manager: "{{ 'central_managers' in group_names }}"
  roles:
    - ownerfactor
