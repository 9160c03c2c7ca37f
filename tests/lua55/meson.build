# The scripts of this folder are among the suites of ../meson.build.
host = executable('host', 'host.c', c_args: languages['5.5']['arguments'], include_directories: public_includes,
  link_with: products['5.5']['shared'])
foreach mode : modes
  test('host ' + mode, host, env: {'LIMB_OPTIONS': mode}, suite: 'lua5.5')
endforeach

if has_jit
  test('against Lua 5.5', find_program('against_lua.sh'), suite: 'lua5.5',
    args: [limb55, products['5.5']['compiler'], products['5.5']['shared']])
  foreach share : [['differential.lua', '2001', '250'], ['mutants.lua', '201', '40']]
    test(share[0] + ' for 5.5', needs_level, args: [every_level, files('fuzz.sh', '../fuzz' / share[0]), limb55, share[1], share[2]],
      suite: 'lua5.5', timeout: 900)
  endforeach
endif
