;;; Counts the words of a stream in a persistent AVL tree, and keeps its last versions as a database keeps
;;; snapshots. Each update copies a path, and the copies live long enough to be promoted before they die.

(define-record-type node (make-node word count left right height) node?
  (word word-of) (count count-of) (left left-of) (right right-of) (height stored-height))

(define (height tree) (if tree (stored-height tree) 0))
(define (tilt left right) (- (height left) (height right)))

(define (node word count left right)
  (make-node word count left right (+ 1 (height (if (> (tilt left right) 0) left right)))))

(define (with-children tree left right) (node (word-of tree) (count-of tree) left right))

(define (rotate-right tree left right)
  (with-children left (left-of left) (with-children tree (right-of left) right)))

(define (rotate-left tree left right)
  (with-children right (with-children tree left (left-of right)) (right-of right)))

(define (balance tree left right)
  (case (tilt left right)
    ((2) (let ((a (left-of left)) (b (right-of left)))
           (rotate-right tree (if (< (tilt a b) 0) (rotate-left left a b) left) right)))
    ((-2) (let ((a (left-of right)) (b (right-of right)))
            (rotate-left tree left (if (> (tilt a b) 0) (rotate-right right a b) right))))
    (else (with-children tree left right))))

(define (add tree word)
  (cond ((not tree) (node word 1 #f #f))
        ((string<? word (word-of tree)) (balance tree (add (left-of tree) word) (right-of tree)))
        ((string>? word (word-of tree)) (balance tree (left-of tree) (add (right-of tree) word)))
        (else (node word (+ (count-of tree) 1) (left-of tree) (right-of tree)))))

(define (nodes tree rest)
  (if tree (nodes (left-of tree) (cons tree (nodes (right-of tree) rest))) rest))

(define syllables #("ba" "di" "fo" "gu" "ka" "le" "mi" "no" "pu" "ra" "se" "ti" "vo" "wu" "ya" "ze"))

(define (spell n)
  (string-append (vector-ref syllables (remainder n 16)) (if (< n 16) "" (spell (quotient n 16)))))

;; Small numbers come up most, as short words do.
(define (next-word) (spell (random (+ 1 (random (+ 1 (random (scaled 400000))))))))

(define snapshots (make-vector 64 #f))

(define index
  (do ((i 0 (+ i 1)) (tree #f (add tree (next-word))))
      ((= i (scaled 100000)) tree)
    (when (= 0 (remainder i 500))
      (vector-set! snapshots (remainder (quotient i 500) 64) tree))))

(define ranking (sort (nodes index '()) (lambda (a b) (> (count-of a) (count-of b)))))

(print (apply + (map count-of ranking)) " words, " (length ranking) " different, in " (height index) " levels")
(do ((rest ranking (cdr rest)) (i 0 (+ i 1))) ((or (= i 3) (null? rest)))
  (print (word-of (car rest)) " " (count-of (car rest))))
(print "the snapshots have " (apply + (map height (vector->list snapshots))) " levels")
