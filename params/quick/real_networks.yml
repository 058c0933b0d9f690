networks: [wiki, facebook, bitcoin]
sigma_c: [1, original]
n_targets: 2
methods: [dice, fcom_dice]
budgets: [0, 0.2, 1]
repeats: 1
