//! k-means, weighted moments and mixture EM.
