mu: [0.1, 0.3, 0.5]
sigma_c: [0.01, 1, 5]
min_community: [10]
n_targets: 5
methods: [dice]
p: [0.5]
budgets: [0, 0.2, 1]
repeats: 1
