- name: Install the system's packages
  ansible.builtin.package:
    name: "{{ ownerfactor_system_packages }}"
  when: ownerfactor_system_packages | length > 0

- name: Find ownerfactor's own wheel
  ansible.builtin.set_fact:
    ownerfactor_own: "{{ query('fileglob', ownerfactor_wheels ~ '/ownerfactor-*.whl') }}"

- name: Refuse to guess among several
  ansible.builtin.assert:
    that: ownerfactor_own | length == 1
    fail_msg: "{{ ownerfactor_wheels }} must hold exactly one wheel of ownerfactor."
    quiet: true

- name: Copy the wheels
  ansible.builtin.copy:
    src: "{{ ownerfactor_wheels }}/"
    dest: /var/cache/ownerfactor-wheels/
    mode: "0644"

- name: Identify this build
  ansible.builtin.stat:
    path: /var/cache/ownerfactor-wheels/{{ ownerfactor_own[0] | basename }}
  register: ownerfactor_wheel

# The mark is left last and names the build, since two builds can have one version number.
- name: Install them in /opt/ownerfactor
  ansible.builtin.shell:
    cmd: |
      set -e
      umask 022
      rm -f /opt/ownerfactor/installed-*
      {{ ownerfactor_python | quote }} -m venv /opt/ownerfactor
      cd /var/cache/ownerfactor-wheels
      /opt/ownerfactor/bin/pip install --no-index --find-links . --force-reinstall \
        {{ ownerfactor_own[0] | basename | quote }}
      ln -sf /opt/ownerfactor/bin/ownerfactor /usr/local/bin/
      touch {{ mark }}
    creates: "{{ mark }}"
  vars:
    mark: /opt/ownerfactor/installed-{{ ownerfactor_wheel.stat.checksum | default("new") }}
