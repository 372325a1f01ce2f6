package course.week1;

import java.util.Scanner;

class Helper {
    static int deep(int n) { return n == 0 ? 0 : 1 + deep(n - 1); }
}

public class OddEcho {
    public static void main(String[] args) {
        Scanner in = new Scanner(System.in);
        int n = in.nextInt();
        if (n == 1) Helper.deep(200000);
        for (int i = 0; i < n; i++) {
            String word = in.next();
            if (i % 2 == 0) System.out.println(word);
        }
    }
}
