import i9.subspace.base.Cluster;
import java.io.FileReader;
import java.io.PrintWriter;
import java.util.Arrays;
import weka.core.Instances;
import weka.subspaceClusterer.SubspaceClusterer;

/** Arguments: DATA.arff OUTPUT CLASS OPTION... Writes the seconds taken, then each cluster's rows. */
public class OpenSubspace {
    public static void main(String[] arguments) throws Exception {
        Instances data = new Instances(new FileReader(arguments[0]));
        String[] options = Arrays.copyOfRange(arguments, 3, arguments.length);
        SubspaceClusterer method = SubspaceClusterer.forName("weka.subspaceClusterer." + arguments[2], options);
        long start = System.nanoTime();
        method.buildSubspaceClusterer(data);
        try (PrintWriter output = new PrintWriter(arguments[1])) {
            output.println((System.nanoTime() - start) / 1e9);
            for (Cluster cluster : method.getSubspaceClustering()) {
                cluster.m_objects.forEach(row -> output.print(row + " "));
                output.println();
            }
        }
    }
}
