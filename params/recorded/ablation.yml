mu: [0.01, 0.1, 0.2, 0.3, 0.4, 0.5]
sigma_c: [0.01, 0.1, 0.5, 1, 2, 5]
min_community: [10, 30, 60]
methods: [dice, fcom_dice, fcom_edges, fcom_features]
budgets: [0, 0.05, 0.2, 0.5, 1]
repeats: 5
