project(
  'podsim',
  'c',
  version: '0.2.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=c17', 'cpp_std=c++17', 'buildtype=release', 'warning_level=2', 'b_lto=true'],
)

cc = meson.get_compiler('c')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DXXH_INLINE_ALL',
  # kube-scheduler's scores show the rounding of every step, so none may be fused.
  '-ffp-contract=off',
  # Neither changes a result; both let the compiler vectorise.
  '-fno-trapping-math',
  '-fno-math-errno',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wvla',
  # Hooks share their signatures, and structs leave their later fields zero.
  '-Wno-unused-parameter',
  '-Wno-missing-field-initializers',
  language: 'c',
)

# The flow solver is the only C++ in the project. The part of LEMON 1.3.1 that it uses is all in the headers.
if get_option('flow')
  if not add_languages('cpp', native: false, required: false)
    error('The flow schedulers need a C++ compiler. Install one, or build without them: -Dflow=false')
  elif not meson.get_compiler('cpp').has_header('lemon/network_simplex.h')
    error('The flow schedulers need the headers of LEMON. Install them, or build without the schedulers: -Dflow=false')
  endif
endif

# Bit sets are counted everywhere, and every x86-64 processor since 2008 has the instruction.
if host_machine.cpu_family() == 'x86_64'
  add_project_arguments('-mpopcnt', language: 'c')
endif

dependencies = [
  dependency('glib-2.0', version: '>= 2.72', include_type: 'system'),
  dependency('gsl'),
  dependency('libxxhash'),
  dependency('sqlite3', version: '>= 3.35'),
  dependency('threads'),
  dependency('yajl'),
  dependency('yaml-0.1'),
  dependency('zlib'),
  cc.find_library('csv', has_headers: 'csv.h'),
  cc.find_library('dl', required: false),
  cc.find_library('m', required: false),
  cc.find_library('rt', required: false),
]

if get_option('extenders')
  curl = dependency('libcurl', version: '>= 7.77', required: false)
  if not curl.found()
    error('Calling extenders needs libcurl 7.77. Install it, or build without extenders: -Dextenders=false')
  endif
  dependencies += curl
endif

shared_data = get_option('prefix') / get_option('datadir')

subdir('src')

podsim = executable('podsim', program_sources, link_with: podsim_library, dependencies: podsim_headers, install: true)

# The system's own comes first, as the packages that the tests import are installed for it.
python = find_program('/usr/bin/python3', 'python3')
custom_target(
  output: 'podsim.1',
  command: [python, files('scripts/make_man_page.py'), podsim, shared_data],
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)
install_data('share/completion.bash', rename: 'podsim', install_dir: shared_data / 'bash-completion' / 'completions')
install_data('share/scenario.schema.json')
install_headers('include/podsim/plugin.h', subdir: 'podsim')
import('pkgconfig').generate(
  name: 'podsim',
  description: 'The header for podsim plugins',
  version: meson.project_version(),
  install_dir: get_option('datadir') / 'pkgconfig',
)
shared_module('keep_gpus_free', 'examples/plugin/keep_gpus_free.c', include_directories: 'include', name_prefix: '')

# The benchmarks compile the floor for themselves. This target gives the linters its flags.
executable('floor', 'bench/floor.c', dependencies: dependency('sqlite3'), build_by_default: false)

subdir('tests')

foreach folder : ['examples', 'kinds', 'mappings', 'scenarios', 'traces']
  install_subdir(folder, install_dir: get_option('datadir') / 'podsim')
endforeach
install_data('CHANGELOG.md', install_dir: get_option('datadir') / 'doc' / 'podsim')
install_subdir('docs', install_dir: get_option('datadir') / 'doc' / 'podsim', strip_directory: true)
