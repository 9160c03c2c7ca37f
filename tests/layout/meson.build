test('includes', products['5.4']['command'], args: [files('includes.lua'), meson.project_source_root()], suite: 'layout')

# Linked whole, so that any reference from the VM to the compiler's parts is an error.
without_jit = executable('without_jit', 'without_jit.cpp', no_compiler, include_directories: includes,
  link_whole: [support_part, parts_of['5.4']['vm'], parts_of['5.4']['jumping']], dependencies: system_libraries)
test('the VM without a JIT', without_jit, args: files('without_jit.lua'), suite: 'layout')
