dag_sources = files(
  'graph.cpp',
  'liveness.cpp',
  'pattern.cpp',
  'rewriter.cpp',
)

dag_part = static_library('limb_dag', dag_sources, include_directories: includes, cpp_args: part_arguments,
  gnu_symbol_visibility: 'hidden', dependencies: [xxhash])
