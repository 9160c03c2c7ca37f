#include <stdio.h>
#include <stdlib.h>
typedef float V __attribute__((vector_size(16)));
typedef struct Node {
  V offset, scale, place;
  struct Node** children;
  int child_count;
} Node;

static int count;
static Node* build(int depth) {
  count++;
  Node* node = malloc(sizeof(Node));
  *node = (Node){{count % 7, count % 5, count % 3}, {0.5, 0.75, 0.25, 1}, {0}, NULL, depth > 0 ? 3 : 0};
  node->children = malloc(node->child_count * sizeof(Node*));
  for (int index = 0; index < node->child_count; index++) node->children[index] = build(depth - 1);
  return node;
}

static V update(Node* node, V origin) {
  V place = origin * node->scale + node->offset;
  node->place = place;
  V sum = place;
  for (int index = 0; index < node->child_count; index++) sum += update(node->children[index], place);
  return sum;
}

int main(void) {
  Node* root = build(7);
  double total = 0;
  for (int frame = 1; frame <= 6000; frame++) total += update(root, (V){frame % 64, 1, 2})[0];
  printf("%.1f %.3f\n", total, root->children[1]->place[1]);
}
