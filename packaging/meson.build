# What `meson install` adds to the command and the libraries.
include_folder = get_option('includedir') / 'limb'
install_subdir('../include', install_dir: include_folder, strip_directory: true)
install_subdir('../annotations', install_dir: get_option('datadir') / 'limb')
install_man('limb.1')

# With this folder in LD_LIBRARY_PATH, a program that was linked to Lua 5.4 runs on Limb.
install_symlink('liblua5.4.so.0', pointing_to: '../liblimb.so.0', install_dir: get_option('libdir') / 'limb')
install_symlink('liblua5.4-c++.so.0', pointing_to: '../liblimb-c++.so.0', install_dir: get_option('libdir') / 'limb')

import('pkgconfig').generate(limb_shared, subdirs: 'limb', libraries_private: ['-lasmjit', '-lstdc++', '-lm'],
  description: 'Lua 5.4 with a tracing JIT, wide integers and SIMD vectors')
import('pkgconfig').generate(limb_for_cpp, subdirs: 'limb', description: 'Limb, with errors that unwind C++ frames')

way_to_prefix = []
foreach folder : get_option('libdir').split('/')
  way_to_prefix += '..'
endforeach
configure_file(input: 'limb-config.cmake.in', output: 'limb-config.cmake',
  configuration: {'INCLUDE_FOLDER': '/'.join(way_to_prefix) / include_folder},
  install_dir: get_option('libdir') / 'cmake/limb')
