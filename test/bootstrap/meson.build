bootstrap_pe = executable('pe', 'pe.cpp', dependencies: [bootstrap_dep, support_dep], override_options: test_options)
