vm_sources = []
subdir('object')
subdir('bytecode')
subdir('table')
subdir('gc')
subdir('cache')
subdir('limits')
subdir('debug')
subdir('exec')
subdir('interp')
subdir('parse')
subdir('api')
subdir('numeric')
subdir('ffi')
subdir('lib')

vm_part = static_library('limb_vm', vm_sources, include_directories: includes, cpp_args: part_arguments,
  cpp_pch: standard_headers, gnu_symbol_visibility: 'hidden', dependencies: [xxhash, libffi], link_whole: interpreter_part)

# Each library takes one of these; see exec/catch_point.h.
catch_point_parts = {}
foreach form : ['jumping', 'throwing']
  catch_point_parts += {form: static_library('limb_' + form, 'exec/catch_point_' + form + '.cpp', include_directories: includes,
    cpp_args: compiler_arguments, gnu_symbol_visibility: 'hidden')}
endforeach
