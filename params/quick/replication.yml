mu: [0.1, 0.3, 0.5]
sigma_c: [0.01, 1]
min_community: [10, 30, 60]
n_targets: 2
p: [0, 0.5, 1]
budgets: [0, 0.2, 1]
repeats: 1
