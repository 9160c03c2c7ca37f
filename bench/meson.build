executable('limb_latency', 'latency/stages.cpp', include_directories: includes, link_with: parts,
  dependencies: [asmjit, system_libraries])

executable('measure', 'measure.c', build_by_default: false)
