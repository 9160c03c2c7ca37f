# A short share of what `./dev fuzz` does, on fixed seeds.
is_sanitized = get_option('b_sanitize') != 'none'
shares = [
  # script             first seed  count  count when sanitized
  ['differential.lua', '1',        '250', '30'],
  ['differential.lua', '1001',     '250', '30'],
  ['mutants.lua',      '1',        '100', '15'],
]
foreach share : shares
  test('@0@ from @1@'.format(share[0], share[1]), needs_level,
    args: [every_level, 'lua5.4', files(share[0]), limb, share[1], is_sanitized ? share[3] : share[2]], suite: 'fuzz',
    timeout: 900)
endforeach
foreach level : ['1', '2', '3', '4']
  test('vectorized loops at v' + level, needs_level, args: [level, limb, '-E', '--cpu=v' + level, '--stress=verify',
    files('vectorized.lua'), level + '000', is_sanitized ? '40' : '400'], suite: 'fuzz', timeout: 600)
endforeach
test('confinement', limb, args: ['-E', files('confinement_test.lua')], suite: 'fuzz')
test('exit kinds', find_program('/usr/bin/env'), args: ['lua5.4', files('exit_kinds.lua'), limb, '1', '250'], suite: 'fuzz',
  timeout: 900)

if is_sanitized and cpp.get_id() == 'clang'
  parsers = executable('parsers', 'parsers.cpp', dependencies: limb_dep, link_args: '-fsanitize=fuzzer',
    cpp_args: '-DLIMB_FUZZ_SCRIPT="@0@"'.format(meson.current_source_dir() / 'parsers.lua'))
  foreach target : ['source', 'pattern', 'format', 'pack', 'number', 'integer', 'signature', 'declaration', 'assembly', 'serialized',
    'option']
    test(target + ' parser', find_program('parsers.sh'), args: [parsers, target, '-seed=1', '-runs=5000'], suite: 'fuzz',
      timeout: 240)
  endforeach
else
  # Keeps the file compiling, and in the list that clang-tidy reads.
  static_library('parsers', 'parsers.cpp', include_directories: public_includes, cpp_args: '-DLIMB_FUZZ_SCRIPT=""',
    override_options: test_options)
endif

# The command with a recorder that counts its branches, for `./dev reach`. These objects hide those of the library.
recorder_sources = run_command('find', meson.project_source_root() / 'src/jit/record', '-name', '*.cpp', check: true)
executable('counting_limb', recorder_sources.stdout().strip().split('\n'), objects: limb.extract_objects(cli_sources),
  include_directories: includes, dependencies: [limb_dep, xxhash], cpp_args: ['--coverage', '-fno-exceptions'],
  link_args: '--coverage', override_options: ['optimization=0', 'werror=false'], build_by_default: false)
