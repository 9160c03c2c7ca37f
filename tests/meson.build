# For the C++ tests: `dependencies: catch2` brings a ready-made main, and `override_options: test_options` keeps their
# slow templates quick to compile.
test_options = ['optimization=0', 'cpp_rtti=true']
catch2_alone = dependency('catch2', version: ['>=2.13', '<4'], required: false)
assert(catch2_alone.found(), 'The tests need Catch2 2.13 or 3. Debian calls it catch2. To build without them, add -Dtests=false.')
catch2_alone = declare_dependency(dependencies: catch2_alone, include_directories: 'framework')
catch2 = declare_dependency(dependencies: catch2_alone, link_with: static_library('test_main', 'framework/main.cpp',
  dependencies: catch2_alone, override_options: test_options))

# The cases of a C++ test that this machine can run. qemu cannot start a thread in the child of a fork.
left_out = (has_jit ? '' : '~[compiler]') + (meson.is_cross_build() ? '~[unemulated]' : '')
runnable_cases = left_out == '' ? [] : [left_out]
emulator = meson.is_cross_build() ? ['qemu-aarch64'] : []

# A test that runs code for a CPU level is started through this, to be skipped and not passed on a host that lacks it.
needs_level = find_program('needs_level.sh')
every_level = ['--partly', '4']

# The commands, as arguments for a script that starts them.
commands = {}
foreach version, product : products
  foreach program : [product['command'], product['compiler']]
    commands += {program.name(): not meson.is_cross_build() ? program : custom_target(input: program, output: program.name(),
      command: [find_program('emulate.sh'), '@INPUT@', '@OUTPUT@'])}
  endforeach
endforeach
limb = commands['limb']
limb55 = commands['limb5.5']

# Takes the command, a script and options. The script must exit with 0, and print its .out file if it has one.
run_script = find_program('run_script.sh')

# Scripts are found when the build is configured, which `./dev test` does each time.
modes = has_jit ? ['--jit=off', '--jit=on', '--jit=eager', '--jit=baseline'] : ['--jit=on']
stresses = has_jit ? ['--stress=verify,exits,registers', '--stress=stack,collect'] : ['--stress=stack,collect']
script_suites = [
  # suite     command  folder          options, one for each run, and any for all runs
  ['lua',     limb,    'tests/lua',    modes + stresses],
  ['cases',   limb,    'tests/cases',  modes + stresses],
  ['example', limb,    'examples',     modes],
  ['lua5.5',  limb55,  'tests/lua55',  modes + stresses],
]
if has_jit
  script_suites += [
    ['lua',     limb,    'tests/lua/x64', modes + stresses],
    ['lua',     limb,    'tests/luajit', modes + stresses, '--compat=luajit'],
    ['jit',     limb,    'tests/jit',    ['--jit=on']],
    ['bench',   limb,    'bench/lua',    ['--jit=on', '--jit=eager', '--jit=baseline']],
    ['bench',   limb,    'bench/native', ['--jit=on']],
    ['bench',   limb,    'bench/stored', ['--jit=on']],
    ['bench',   limb,    'bench/ffi',    ['--jit=on', '--jit=eager'], '--compat=luajit'],
    ['lua5.5',  limb55,  'tests/jit',    ['--jit=on']],
    ['lua5.5',  limb55,  'bench/lua',    ['--jit=on']],
  ]
endif
foreach suite : script_suites
  folder = meson.project_source_root() / suite[2]
  found = run_command('find', folder, '-maxdepth', '1', '-name', '*.lua', '!', '-name', '*.luajit.lua',
    '-printf', '%f\n', check: false)
  foreach script : found.stdout().split()
    foreach mode : suite[3]
      test(script + ' ' + mode, run_script, args: [suite[1], folder / script, mode, suite.get(4, [])],
        suite: suite[0], timeout: 120)
    endforeach
  endforeach
endforeach

foreach folder : ['layout', 'heap', 'support', 'api', 'hosts', 'native', 'command', 'limits', 'lua55']
  subdir(folder)
endforeach
if has_jit
  foreach folder : ['dag', 'isel', 'engine', 'legalize', 'prove', 'ffi', 'vector', 'compatibility', 'fuzz']
    subdir(folder)
  endforeach
endif
