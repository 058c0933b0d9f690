networks: [wiki, facebook, bitcoin]
sigma_c: [0.01, 0.1, 0.5, 1, 2, 5, original]
n_targets: 8
methods: [dice, fcom_dice]
budgets: [0, 0.05, 0.2, 0.5, 1]
repeats: 3
