mu: [0.3]
sigma_c: [0.1, 1]
min_community: [30, 60]
n_targets: 3
p: [0.5]
budgets: [0, 1]
repeats: 1
detector: {steps: 5}
networks: [karate]
