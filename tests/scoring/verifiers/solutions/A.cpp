#include <bits/stdc++.h>
using namespace std;

int main() {
    int n;
    string word;
    cin >> n;
    for (int i = 0; i < n && cin >> word; i++)
        if (i % 2 == 0) cout << word << '\n';
}
