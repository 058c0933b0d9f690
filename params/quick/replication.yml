mu: [0.3]
sigma_c: [0.01, 1]
min_community: [10, 30]
networks: [les_miserables]
n_targets: 3
p: [0.5]
budgets: [0, 1]
repeats: 1
