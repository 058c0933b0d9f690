mu: [0.1, 0.3, 0.5]
sigma_c: [0.1, 1, 5]
min_community: [10]
n_targets: 12
methods: [dice, fcom_dice]
detectors: [dmon, "graphveil.detection:TUNED_DMON", mincut, diffpool, leiden, smoothed_kmeans]
budgets: [0, 0.2, 0.5, 1]
repeats: 1
