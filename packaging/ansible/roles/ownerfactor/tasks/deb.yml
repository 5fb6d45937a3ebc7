- name: Copy the package
  ansible.builtin.copy:
    src: "{{ ownerfactor_deb }}"
    dest: /var/cache/ownerfactor.deb
    mode: "0644"
  register: ownerfactor_copy

- name: Install it, with what it depends on
  ansible.builtin.apt:
    deb: /var/cache/ownerfactor.deb
  when: not (ansible_check_mode and ownerfactor_copy is changed)
