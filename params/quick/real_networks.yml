networks: [wiki, facebook, bitcoin]
sigma_c: [1]
n_targets: 2
methods: [dice, fcom_dice]
budgets: [0, 1]
repeats: 1
