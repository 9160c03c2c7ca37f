# For the C++ tests: `dependencies: catch2` brings a ready-made main, and `override_options: test_options` keeps their
# slow templates quick to compile.
catch2 = declare_dependency(dependencies: [dependency('catch2'), cpp.find_library('Catch2WithMain')])
test_options = ['optimization=0', 'cpp_rtti=true']

# A test that runs code for a CPU level is started through this, to be skipped and not passed on a host that lacks it.
needs_level = find_program('needs_level.sh')
every_level = ['--partly', '4']

subdir('dag')
subdir('isel')

# Takes the command, a script and options. The script must exit with 0, and print its .out file if it has one.
run_script = find_program('run_script.sh')

# Scripts are found when the build is configured, which `./dev test` does each time.
modes = ['--jit=off', '--jit=on', '--jit=eager', '--jit=baseline']
stresses = ['--stress=verify,exits,registers', '--stress=stack,collect']
script_suites = [
  # suite     folder          options, one for each run, and any for all runs
  ['lua',     'tests/lua',    modes + stresses],
  ['lua',     'tests/luajit', modes + stresses, '--compat=luajit'],
  ['jit',     'tests/jit',    ['--jit=on']],
  ['cases',   'tests/cases',  modes + stresses],
  ['example', 'examples',     modes],
  ['bench',   'bench/lua',    ['--jit=on', '--jit=eager', '--jit=baseline']],
  ['bench',   'bench/native', ['--jit=on']],
  ['bench',   'bench/stored', ['--jit=on']],
  ['bench',   'bench/ffi',    ['--jit=on', '--jit=eager'], '--compat=luajit'],
]
foreach suite : script_suites
  folder = meson.project_source_root() / suite[1]
  found = run_command('find', folder, '-maxdepth', '1', '-name', '*.lua', '!', '-name', '*.luajit.lua',
    '-printf', '%f\n', check: false)
  foreach script : found.stdout().split()
    foreach mode : suite[2]
      test(script + ' ' + mode, run_script, args: [limb, folder / script, mode, suite.get(3, [])],
        suite: suite[0], timeout: 120)
    endforeach
  endforeach
endforeach

subdir('layout')
subdir('engine')
subdir('heap')
subdir('support')
subdir('legalize')
subdir('prove')
subdir('api')
subdir('hosts')
subdir('native')
subdir('ffi')
subdir('vector')
subdir('command')
subdir('limits')
subdir('compatibility')
subdir('fuzz')
