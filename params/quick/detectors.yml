mu: [0.3]
sigma_c: [0.1, 5]
min_community: [10]
n_targets: 3
methods: [dice, fcom_dice]
detectors: [dmon, "graphveil.detection:TUNED_DMON", mincut, diffpool, leiden, smoothed_kmeans]
budgets: [0, 0.5]
repeats: 1
