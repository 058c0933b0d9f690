study: network_statistics
networks: [wiki, facebook, bitcoin]
