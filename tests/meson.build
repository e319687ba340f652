cmocka = dependency('cmocka', required: false)
glpk = cc.find_library('glpk', has_headers: 'glpk.h', required: false)
if not cmocka.found() or not glpk.found()
  subdir_done()
endif

# One shared copy of the library saves optimising it again for each test program.
support = shared_library(
  'support',
  [
    'support/random_architecture.c',
    'support/random_cell.c',
    'support/random_policies.c',
    'support/random_scenario.c',
    'support/trial.c',
    'support/workloads.c',
  ],
  link_whole: podsim_library,
  dependencies: [podsim_headers, cmocka],
  build_by_default: false,
)

foreach name : [
  'architectures',
  'cluster_autoscaler',
  'config',
  'controllers',
  'decisions',
  'descheduler',
  'dumps',
  'engines',
  'extension_points',
  'failures',
  'flow',
  'gangs',
  'gpu_sharing',
  'inputs',
  'metrics',
  'pod_autoscaler',
  'queueing',
  'tenants',
  'usage',
  'world',
]
  test(
    name,
    executable(
      'test_' + name,
      'unit/test_@0@.c'.format(name),
      link_with: support,
      dependencies: [podsim_headers, cmocka, glpk],
      build_by_default: false,
    ),
    suite: name == 'queueing' ? ['unit', 'slow'] : 'unit',
    timeout: 600,
  )
endforeach

python = find_program('python3')
foreach name : [
  'architectures',
  'capacity',
  'compare',
  'cuts',
  'extenders',
  'fetch',
  'generate',
  'intervals',
  'mappings',
  'plugins',
  'policies',
  'present',
  'public_traces',
  'recordings',
  'run',
  'shaping',
  'tune',
]
  test(
    name,
    python,
    args: ['-m', 'unittest', 'program.test_' + name],
    workdir: meson.current_source_dir(),
    env: {'PODSIM': podsim.full_path(), 'PYTHONDONTWRITEBYTECODE': '1'},
    depends: podsim,
    suite: name == 'intervals' ? ['program', 'slow'] : 'program',
    timeout: 600,
  )
endforeach
