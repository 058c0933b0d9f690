networks: [wiki, facebook, bitcoin]
sigma_c: [1]
n_targets: 6
methods: [dice, fcom_dice, renumbered]
budgets: [0, 0.01]
repeats: 2
