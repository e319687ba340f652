fuzz_targets = files('fuzz/bundle.c', 'fuzz/selector.c', 'fuzz/value.c')
foreach target : ['bundle', 'selector', 'value']
  # Compiled in any build, for the linters' sake.
  entry = static_library(
    'entry_' + target,
    'fuzz/entry.c',
    c_args: '-DFUZZ_TARGET=fuzz_' + target,
    dependencies: podsim_headers,
    build_by_default: false,
  )
  if get_option('fuzzers')
    executable(
      'fuzz_' + target,
      fuzz_targets,
      link_whole: entry,
      link_with: podsim_library,
      link_args: '-fsanitize=fuzzer',
      dependencies: podsim_headers,
    )
  endif
endforeach

# The tests that are named after a build option are left out with it, and others skip what needs it.
left_out = []
foreach option : ['extenders', 'flow']
  left_out += get_option(option) ? [] : [option]
endforeach
# The same holds for a module whose folder has been deleted.
foreach module : ['cluster_autoscaler', 'descheduler', 'karpenter']
  left_out += import('fs').is_dir('../src/modules' / module) ? [] : [module]
endforeach

python_tests = {
  'workdir': meson.current_source_dir(),
  'env': {'PODSIM': podsim.full_path(), 'PODSIM_LEFT_OUT': ' '.join(left_out), 'PYTHONDONTWRITEBYTECODE': '1'},
  'depends': podsim,
  'timeout': 600,
}

# These hold podsim to what the real programs did. The sanitizers' run leaves out the suite 'slow'.
foreach name, tests : {
  'cases': 'test_checkers.Cases',
  'decisions': 'test_checkers.Decisions',
  'devices': 'test_checkers.Devices',
  'recordings': 'test_recordings',
  'stories': 'test_checkers.Stories',
  'versions': 'test_checkers.Versions',
}
  test(
    'real_' + name,
    python,
    args: ['-m', 'unittest', 'conformance.' + tests],
    suite: name in ['cases', 'stories'] ? 'conformance' : ['conformance', 'slow'],
    priority: 1,
    kwargs: python_tests,
  )
endforeach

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
    'support/random_devices.c',
    'support/random_policies.c',
    'support/random_scenario.c',
    'support/script.c',
    'support/trial.c',
    'support/workloads.c',
    fuzz_targets,
  ],
  link_whole: podsim_library,
  dependencies: [podsim_headers, cmocka],
  build_by_default: false,
)

foreach name : [
  'architectures',
  'backlog',
  'cel',
  'cluster_autoscaler',
  'config',
  'controllers',
  'decisions',
  'descheduler',
  'dumps',
  'engines',
  'event_queue',
  'extension_points',
  'failures',
  'flow',
  'fuzz_finds',
  'gangs',
  'gpu_sharing',
  'inputs',
  'least_stranded',
  'metrics',
  'module_kinds',
  'objects',
  'pod_autoscaler',
  'pod_update',
  'queueing',
  'registry',
  'size_index',
  'tenants',
  'usage',
  'world',
]
  if name in left_out
    continue
  endif
  test(
    name,
    executable(
      'test_' + name,
      'unit/test_@0@.c'.format(name),
      c_args: '-DFINDS_FOLDER="@0@"'.format(meson.current_source_dir() / 'fuzz/finds'),
      link_with: support,
      dependencies: [podsim_headers, cmocka, glpk],
      build_by_default: false,
    ),
    env: {'PODSIM_LEFT_OUT': ' '.join(left_out)},
    suite: name == 'queueing' ? ['unit', 'slow'] : 'unit',
    priority: name == 'engines' ? 2 : 0,
    timeout: 600,
  )
endforeach

slow_program_tests = [
  'architectures',
  'audit_logs',
  'capacity',
  'compare',
  'faults',
  'inference',
  'intervals',
  'limits',
  'manual',
  'properties',
]
foreach name : [
  'admission',
  'architectures',
  'audit_logs',
  'build_options',
  'capacity',
  'capacity_properties',
  'cluster_autoscaler',
  'compare',
  'controllers',
  'convert',
  'costs',
  'custom_kinds',
  'cuts',
  'descheduler',
  'devices',
  'extenders',
  'faults',
  'fetch',
  'file_safety',
  'generate',
  'images',
  'inference',
  'instance_types',
  'intervals',
  'karpenter',
  'limits',
  'manual',
  'mappings',
  'ordinary_files',
  'plugin_header',
  'plugins',
  'policies',
  'present',
  'properties',
  'public_traces',
  'recorded_changes',
  'recordings',
  'released_formats',
  'run',
  'schema',
  'shaping',
  'sizing',
  'tune',
  'verdicts',
  'versions',
  'what_if',
]
  if name in left_out
    continue
  endif
  test(
    name,
    python,
    args: ['-m', 'unittest', 'program.test_' + name],
    suite: name in slow_program_tests ? ['program', 'slow'] : 'program',
    priority: name in slow_program_tests ? 1 : 0,
    kwargs: python_tests,
  )
endforeach
