import java.net.URI;
import java.sql.*;
import java.util.*;

/** Prints what the JDBC driver makes of a server. */
public class Client {
    public static void main(String[] args) throws Exception {
        URI address = new URI(args[0]);
        String[] login = (address.getUserInfo() + ":").split(":", -1);
        String url = "jdbc:postgresql://" + address.getHost() + ":" + address.getPort() + address.getPath();
        try (Connection conn = DriverManager.getConnection(url, login[0], login[1])) {
            System.out.println(conn.isValid(10) + " " + conn.getTransactionIsolation() + " " + conn.getSchema());
            try {
                rows(prepare(conn, "SELECT wrong FROM hours"));
            } catch (SQLException e) {
                System.out.println(e.getSQLState());
            }

            conn.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
            conn.setReadOnly(true);
            conn.setAutoCommit(false);
            PreparedStatement everyType = prepare(conn, args[1]), byEveryKey = prepare(conn, args[2]), byBorough = prepare(conn, args[3]);
            byBorough.setTimestamp(1, Timestamp.valueOf("2024-01-17 00:00:00"));
            byBorough.setObject(2, java.time.OffsetDateTime.parse("2024-03-01T00:00+01:00"));
            byBorough.setArray(3, conn.createArrayOf("text", new String[] {"Bronx", "Queens"}));
            byBorough.setFetchSize(1);
            // After five runs the driver names a statement, and asks for binary results.
            for (int run = 0; run < 7; run++) {
                List<List<Object>> things = rows(everyType);
                for (int i = 0; i < 15; i++) {
                    byEveryKey.setObject(i + 1, things.get(0).get(i));
                }
                System.out.println(things + " matched " + rows(byEveryKey).get(0).get(0) + " " + rows(byBorough));
            }
            conn.commit();
        }
    }

    static PreparedStatement prepare(Connection conn, String query) throws SQLException {
        return conn.prepareStatement(query.replaceAll("\\$\\d+", "?"));
    }

    static List<List<Object>> rows(PreparedStatement statement) throws SQLException {
        List<List<Object>> all = new ArrayList<>();
        try (ResultSet rows = statement.executeQuery()) {
            while (rows.next()) {
                List<Object> row = new ArrayList<>();
                for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
                    row.add(rows.getObject(i));
                }
                all.add(row);
            }
        }
        return all;
    }
}
