graph_seed: 1
feature_seed: 1
mu: [0.01, 0.1, 0.2, 0.3, 0.4, 0.5]
sigma_c: [0.01, 0.1, 0.5, 1, 2, 5]
min_community: [10, 30, 60]
n_targets: 10
methods: [dice, fcom_dice]
p: [0, 0.5, 1]
budgets: [0, 0.1, 0.2, 0.3, 0.5, 1]
repeats: 4
