study: structure
mu: [0.01, 0.1, 0.2, 0.3, 0.4, 0.5]
sigma_c: [1]
min_community: [10, 30, 60]
methods: [dice, fcom_dice]
budgets: [0, 0.2, 0.5, 1]
repeats: 1
