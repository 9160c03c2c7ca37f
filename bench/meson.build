if has_jit
  executable('limb_latency', 'latency/stages.cpp', include_directories: includes, link_with: [parts_of['5.4']['common'], parts_of['5.4']['jumping']],
    dependencies: [asmjit, system_libraries])
endif

executable('measure', 'measure.c', build_by_default: false)
