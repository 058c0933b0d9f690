mu: [0.01, 0.1, 0.3, 0.5]
sigma_c: [0.01, 1, 5]
min_community: [10, 30, 60]
n_targets: 4
methods: [dice, fcom_dice, fcom_edges, fcom_features]
budgets: [0, 0.05, 0.2, 1]
repeats: 1
