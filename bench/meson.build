executable('limb_latency', 'latency.cpp', 'latency_loops.cpp', include_directories: includes, dependencies: asmjit,
  link_with: [isel_part, legalize_part, dag_part, support_part])

executable('measure', 'measure.c', build_by_default: false)
