test('command line', find_program('command_line.sh'), args: [limb, has_jit ? '1' : '0'], suite: 'command')
test('limbc', find_program('limbc.sh'), args: [commands['limbc'], limb, limb55], suite: 'command')
test('limbc5.5', find_program('limbc.sh'), args: [commands['limbc5.5'], limb55, limb], suite: 'command')

# Coverage counters are writable globals, and need a library that hosts do not link.
if not get_option('b_coverage') and not meson.is_cross_build()
  test('shared data', find_program('shared_data.sh'), args: limb_shared, suite: 'command')
  foreach name : ['install', 'package']
    test(name, find_program(name + '.sh'), args: meson.project_build_root(), depends: installed, suite: 'command', timeout: 120)
  endforeach
endif

test('process', executable('process_test', 'process_test.cpp', include_directories: public_includes,
  link_with: limb_shared, dependencies: [catch2, dependency('threads')], override_options: test_options), args: runnable_cases,
  suite: 'command')

if not has_jit
  subdir_done()
endif

test('reports', find_program('reports.sh'), args: limb, suite: 'command')
test('walkthrough', find_program('walkthrough.sh'), args: [limb, meson.project_source_root() / 'docs/walkthrough.md'],
  suite: 'command')
test('listings', needs_level, args: [every_level, files('listings.sh'), limb, meson.project_source_root() / 'bench/native'],
  suite: 'command')

# Program and repeats. An emulated CPU traps on an instruction that it lacks.
foreach workload : [['amm_ledger', '20'], ['byte_scan', '100'], ['chacha20', '100'], ['field_chain', '30'],
                    ['fir_mix', '100'], ['fixed_point', '50'], ['particles', '100'], ['pcg_hash', '50']]
  test(workload[0] + ' on each CPU', needs_level,
    args: [every_level, files('each_cpu.sh'), limb, meson.project_source_root() / 'bench/native' / workload[0] + '.lua', workload[1]],
    suite: 'command', timeout: 120)
endforeach
