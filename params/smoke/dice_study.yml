mu: [0.1, 0.3]
sigma_c: [0.1, 1]
min_community: [10]
n_targets: 3
budgets: [0, 0.5, 1]
repeats: 1
detector: {steps: 20}
methods: [dice]
p: [0.5, 1]
