# Hosts that know nothing of Limb. They run on both libraries in each mode, and on the two builds of Debian's Lua, which
# proves what they expect. A tag names the only kind of library that a case is for.
hosts_part = static_library('hosts', 'exceptions_test.cpp', 'floats_test.cpp', 'resuming_test.cpp', 'stacks_test.cpp',
  'states_test.cpp', 'unwinding_test.cpp', include_directories: public_includes, dependencies: catch2_alone,
  override_options: test_options, build_by_default: false)

host_libraries = [
  # name        library                                        cases left out
  ['limb',       declare_dependency(link_with: limb_shared),   '~[throwing]'],
  ['limb-c++',   declare_dependency(link_with: limb_for_cpp),  '~[jumping]'],
  ['lua5.4',     dependency('lua5.4'),                         '~[throwing]~[limb]'],
  ['lua5.4-c++', dependency('lua5.4-c++'),                     '~[jumping]~[limb]'],
]
host_modes = modes + (has_jit ? ['--jit=eager --stress=verify,exits,registers'] : [])
foreach library : host_libraries
  hosts = executable('hosts_on_' + library[0], link_whole: hosts_part, export_dynamic: true, build_by_default: false,
    dependencies: [catch2, library[1], dependency('threads')], link_language: 'cpp')
  foreach mode : library[0].startswith('limb') ? host_modes : ['']
    test('hosts on @0@ @1@'.format(library[0], mode), hosts, args: library[2], env: {'LIMB_OPTIONS': mode}, suite: 'hosts',
      timeout: 120)
  endforeach
endforeach

throwing_module = shared_module('throwing_module', 'throwing_module.cpp', name_prefix: '', include_directories: public_includes,
  override_options: test_options, build_by_default: false)
test('a C++ module in the command', products['5.4']['command'], args: [files('throwing_module.lua'), throwing_module], suite: 'hosts')

foreach mode : meson.is_cross_build() ? [] : modes
  test('gnuplot ' + mode, find_program('gnuplot.sh'), args: [limb_shared, mode], suite: 'drop-in', timeout: 120)
endforeach
