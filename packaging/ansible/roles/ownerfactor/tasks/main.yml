- name: Refuse two installations
  ansible.builtin.assert:
    that: ownerfactor_deb == "" or ownerfactor_wheels == ""
    fail_msg: Set ownerfactor_deb or ownerfactor_wheels, but not both.
    quiet: true

- name: Install the package
  ansible.builtin.import_tasks: deb.yml
  when: ownerfactor_deb != ""

- name: Install from wheels
  ansible.builtin.import_tasks: wheels.yml
  when: ownerfactor_wheels != ""

# sudo leaves /usr/local/bin off the PATH on EL9.
- name: Find the command
  ansible.builtin.shell: PATH={{ folders }}:$PATH command -v ownerfactor
  vars:
    folders: "{{ '/usr/bin' if ownerfactor_wheels == '' else '/opt/ownerfactor/bin' }}"
  register: ownerfactor_command
  check_mode: false
  changed_when: false
  # A dry run has installed nothing.
  failed_when: ownerfactor_command.rc != 0 and not ansible_check_mode

- name: Set up or undo each role
  ansible.builtin.command:
    argv: >-
      {{ [ownerfactor_command.stdout, 'setup', item, '--json']
         + (['--check'] if ansible_check_mode else [])
         + (['--exact'] + options if wanted | bool else ['--remove']) }}
  vars:
    wanted: "{{ lookup('vars', 'ownerfactor_' ~ item) }}"
    options: "{{ query('vars', 'ownerfactor_' ~ item ~ '_options', default=[]) | first }}"
    # A host cannot be both a desktop and a server, so the role that it gives up goes first.
    becomes_server: "{{ ownerfactor_server != '' and ownerfactor_server | bool }}"
  loop: >-
    {{ ['manager', 'submit'] + (['execute', 'server'] if becomes_server else ['server', 'execute']) }}
  when: ownerfactor_command.rc == 0 and wanted != ""
  register: ownerfactor_setup
  check_mode: false
  changed_when: ownerfactor_setup.rc in [0, 3] and (ownerfactor_setup.stdout | from_json).changed
  failed_when: ownerfactor_setup.rc not in [0, 3]

- name: Pass on setup's warnings
  ansible.builtin.debug:
    msg: "{{ item }}"
  loop: "{{ ownerfactor_setup.results | map(attribute='stderr_lines', default=[]) | flatten }}"

- name: Pass on setup's notes, such as that no owner is named
  ansible.builtin.debug:
    msg: "{{ item }}"
  loop: >-
    {{ ownerfactor_setup.results | selectattr('changed') | map(attribute='stdout')
       | map('from_json') | map(attribute='notes') | flatten }}
