vm_sources = []
subdir('bytecode')
subdir('parse')
subdir('runtime')
subdir('gc')
subdir('interp')
subdir('lib')
subdir('api')

vm_part = static_library('limb_vm', vm_sources, include_directories: includes, cpp_args: part_arguments,
  cpp_pch: standard_headers, gnu_symbol_visibility: 'hidden', dependencies: xxhash, link_whole: interpreter_part)
