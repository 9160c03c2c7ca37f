# What `meson install` adds to the commands and the libraries.
install_subdir('../annotations', install_dir: get_option('datadir') / 'limb')
install_man('limb.1', 'limbc.1')

awk = find_program('awk')
pkgconfig = import('pkgconfig')
description = 'with a tracing JIT, wide integers and SIMD vectors'
own_folder = get_option('libdir') / 'limb'
way_to_prefix = []
foreach folder : get_option('libdir').split('/')
  way_to_prefix += '..'
endforeach
way_to_prefix = '/'.join(way_to_prefix)

installed = [limb_for_cpp]
foreach version, language : languages
  name = 'limb' + language['suffix']
  foreach kind, product : products[version]
    installed += product
  endforeach
  foreach header : ['lauxlib.h', 'limb.h', 'limb_native.h', 'lua.h', 'lua.hpp', 'luaconf.h', 'lualib.h']
    text = configure_file(input: '../include' / header, output: version + '-' + header, capture: true,
      command: [awk, '-v', 'version=' + version, '-f', files('one_version.awk'), '@INPUT@'])
    install_data(text, rename: header, install_dir: get_option('includedir') / name)
  endforeach
  pkgconfig.generate(products[version]['shared'], subdirs: name, description: 'Lua ' + version + ' ' + description,
    libraries_private: [has_jit ? '-lasmjit' : [], '-lstdc++', '-lm'])

  # With this folder in LD_LIBRARY_PATH, a program that was linked to Lua runs on Limb. Distributions differ in its name.
  foreach pattern : ['liblua@0@.so.0', 'liblua.so.@0@', 'liblua-@0@.so']
    install_symlink(pattern.format(version), pointing_to: '../lib' + name + '.so.0', install_dir: own_folder)
  endforeach

  # A prefix of its own, with Lua's names for everything, for the PATH and for LuaRocks.
  as_lua = 'libexec/limb' / version
  foreach usual, own : {'lua': name, 'luac': 'limbc' + language['suffix']}
    foreach ending : ['', version]
      install_symlink(usual + ending, pointing_to: '../../../..' / get_option('bindir') / own, install_dir: as_lua / 'bin')
    endforeach
  endforeach
  install_symlink('include', pointing_to: '../../..' / get_option('includedir') / name, install_dir: as_lua)
  install_symlink('liblua.so', pointing_to: '../../../..' / get_option('libdir') / 'lib' + name + '.so.0', install_dir: as_lua / 'lib')
endforeach
install_symlink('liblua5.4-c++.so.0', pointing_to: '../liblimb-c++.so.0', install_dir: own_folder)
pkgconfig.generate(limb_for_cpp, subdirs: 'limb', description: 'Limb, with errors that unwind C++ frames')

configure_file(input: 'limb-config.cmake.in', output: 'limb-config.cmake', install_dir: get_option('libdir') / 'cmake/limb',
  configuration: {'INCLUDE_FOLDER': way_to_prefix / get_option('includedir')})
