study: stealth
networks: [cora]
architectures: [gcn, graphsaint, gcn_jaccard]
rates: [0.02]
neutral_rates: [0.1, 0.3, 0.5]
primed_rate: 0.01
covert_shares: [0.7]
checkpoints: 2
probes: 60
epochs: 100
repeats: 1
