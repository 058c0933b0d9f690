networks: [wiki, facebook, bitcoin]
sigma_c: [0.01, 0.1, 0.5, 1, 2, 5, original]
n_targets: 3
methods: [dice, fcom_dice]
budgets: [0, 0.2, 1]
repeats: 1
