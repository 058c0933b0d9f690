mu: [0.3]
sigma_c: [1]
min_community: [10]
n_targets: 3
methods: [dice, fcom_dice]
detectors: [dmon, leiden]
budgets: [0, 1]
repeats: 1
detector: {steps: 20}
